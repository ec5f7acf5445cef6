export default {
  nothingRunning: "Nothing is running.",
  gone: "/{name} is no longer a command.",
} as const;
