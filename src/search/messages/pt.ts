export default {
  about: "Pesquisar nas suas sessões",
  argument: "palavras",
  nothing: 'Não encontrei "{query}" em nenhuma das suas sessões.',
  thisSession: "Nesta sessão",
  more: "Há resultados em sessões mais antigas. Acrescente uma palavra para refinar a pesquisa.",
  shared: "Este bot usa uma só sessão para todos, então a pesquisa mostraria as palavras de outras pessoas.",
};
