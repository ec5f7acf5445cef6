#!/usr/bin/env bash
# Downloads what `npm run test:real` needs into the folder given, once. It needs micromamba and Python 3.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"

# Each has its own environment, since they bring different versions of one library.
for program in ollama llama.cpp whisper.cpp; do
  [ -d "programs/$program/bin" ] || CONDA_OVERRIDE_CUDA= micromamba create -y -q -p "$PWD/programs/$program" -c conda-forge "$program"
done
[ -x py/bin/hf ] || { python3 -m venv py && py/bin/pip install -q huggingface_hub numpy safetensors; }

[ -f smol/model.safetensors ] || py/bin/hf download HuggingFaceTB/SmolLM2-135M-Instruct --local-dir smol \
  config.json generation_config.json model.safetensors special_tokens_map.json tokenizer.json tokenizer_config.json
if [ ! -f whisper/ggml.bin ]; then
  py/bin/hf download openai/whisper-tiny --local-dir whisper config.json model.safetensors preprocessor_config.json vocab.json
  py/bin/python "$here/whisper-to-ggml.py" whisper
fi
