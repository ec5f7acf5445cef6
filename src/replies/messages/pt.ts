export default {
  fileRefused: "Não consegui enviar o arquivo {name} aqui.",
  hookFailed: "Desculpe, não consegui enviar a minha resposta. O motivo está no registro do bot.",
  deadButton: "Esse botão não funciona mais.",
};
