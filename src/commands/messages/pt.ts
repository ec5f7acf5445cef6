export default {
  nothingRunning: "Não há nada em andamento.",
  gone: "/{name} já não é um comando.",
};
