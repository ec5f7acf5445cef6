export default {
  diverted: "Não consegui entregar a resposta em outro lugar ({channel}): {cause}. /undock mantém as respostas aqui.",
  notConnected: "não há conexão",
  notLinked: "essa conta não está mais vinculada",
  notAdmitted: "essa conta não tem mais acesso",
  repliesErased: "Esta conversa foi apagada, então não enviei as respostas que estavam à espera.",
};
