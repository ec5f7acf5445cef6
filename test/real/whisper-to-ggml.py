"""Writes OpenAI's Whisper weights, as Hugging Face has them in the folder given, as ggml.bin for whisper.cpp."""
import json
import struct
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

folder = Path(sys.argv[1])
config, features, vocabulary = (
    json.loads((folder / name).read_text("utf-8")) for name in ("config.json", "preprocessor_config.json", "vocab.json")
)

SIZES = """vocab_size max_source_positions d_model encoder_attention_heads encoder_layers
    max_target_positions d_model decoder_attention_heads decoder_layers num_mel_bins""".split()
# Applied in order.
RENAMES = {
    "model.": "", "layers.": "blocks.", "embed_positions.weight": "positional_embedding", "embed_tokens": "token_embedding",
    "self_attn_layer_norm": "attn_ln", "encoder_attn_layer_norm": "cross_attn_ln", "final_layer_norm": "mlp_ln",
    "encoder.layer_norm": "encoder.ln_post", "decoder.layer_norm": "decoder.ln", "self_attn": "attn", "encoder_attn": "cross_attn",
    "q_proj": "query", "k_proj": "key", "v_proj": "value", "out_proj": "out", "fc1": "mlp.0", "fc2": "mlp.2",
}


def integers(*values):
    return struct.pack(f"<{len(values)}i", *values)


# The vocabulary spells each unprintable byte as a character from U+0100 on.
printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
unprintable = sorted(set(range(256)) - set(printable))
byte_of = {chr(byte): byte for byte in printable} | {chr(256 + index): byte for index, byte in enumerate(unprintable)}

filters = np.array(features["mel_filters"], np.float32)
parts = [integers(0x67676D6C, *(config[size] for size in SIZES), 1, *filters.shape), filters.tobytes(), integers(len(vocabulary))]
for token in sorted(vocabulary, key=vocabulary.get):
    parts += [integers(len(token)), bytes(byte_of[character] for character in token)]

for name, tensor in load_file(folder / "model.safetensors").items():
    for old, new in RENAMES.items():
        name = name.replace(old, new)
    is_half = tensor.ndim > 1 and "positional" not in name
    shape = (*tensor.shape, 1) if "conv" in name and name.endswith("bias") else tensor.shape
    parts += [integers(len(shape), len(name), is_half, *reversed(shape)), name.encode()]
    parts.append(tensor.astype(np.float16 if is_half else np.float32).tobytes())

(folder / "ggml.bin").write_bytes(b"".join(parts))
