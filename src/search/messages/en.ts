export default {
  about: "Search your sessions",
  argument: "words",
  nothing: 'I found "{query}" in none of your sessions.',
  thisSession: "In this session",
  more: "Older sessions match too. Add a word to narrow the search.",
  shared: "This bot keeps one session for everyone, so a search would show other people's words.",
} as const;
