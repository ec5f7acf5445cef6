export default {
  notStored: "Não consegui guardar isso, então não haverá resposta. Por favor, envie de novo.",
  slowToStore: "Está demorando para guardar isso. Se não vier resposta, envie de novo, por favor.",
  notHere: "Não respondo a você aqui.",
  duplicate: "Já recebi esse comando.",
  onlyWhereIAm: "Só aceito comandos na sua conversa privada comigo e nos servidores em que estou.",
  typing: "está digitando…",
};
