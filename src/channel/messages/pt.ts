export default {
  notStored: "Não consegui guardar isso, então não haverá resposta. Por favor, envie de novo.",
  notStoredYet: "Não consegui guardar isso agora. Se não vier resposta, envie de novo, por favor.",
  slowToStore: "Está demorando para guardar isso. Se não vier resposta, envie de novo, por favor.",
  notHere: "Não respondo a você aqui.",
  duplicate: "Já recebi esse comando.",
  onlyWhereIAm: "Só aceito comandos na sua conversa privada comigo e nos servidores em que estou.",
  typing: "está digitando…",
  unseenByRoom:
    "Só você e eu vemos essa mensagem, por isso não vou respondê-la no grupo. Envie-a como uma mensagem normal, ou escreva diretamente para mim.",
};
