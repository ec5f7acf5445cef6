export default {
  notStored: "Não consegui guardar isso, então não haverá resposta. Por favor, envie de novo.",
  slowToStore: "Está demorando para guardar isso. Se não vier resposta, envie de novo, por favor.",
  notHere: "Não respondo a você aqui.",
  duplicate: "Já recebi esse comando.",
  onlyWhereIAm: "Só aceito comandos na sua conversa privada comigo e nos servidores em que estou.",
  needsThread:
    "Nada mudou: aqui cada tópico é uma conversa à parte, e o Slack não aceita comandos de barra em tópicos. Digite `{command}` no tópico desejado, ou me mencione no canal para começar outro.",
  typing: "está digitando…",
};
