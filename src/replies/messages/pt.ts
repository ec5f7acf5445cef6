export default {
  fileRefused: "Não consegui enviar o arquivo {name} aqui.",
  hookFailed: "Desculpe, não consegui enviar a minha resposta. O motivo está no registro do bot.",
  deadButton: "Esse botão não funciona mais.",
  askedInRoom: "Esta é a resposta ao que você escreveu em um grupo:",
  answeredInDm: "Enviei a resposta para você em uma mensagem privada.",
  cannotAnswerPrivately:
    "Essa resposta é só para você, e não consigo escrever para você em particular. Envie-me primeiro uma mensagem privada, ou permita as minhas, e peça de novo.",
};
