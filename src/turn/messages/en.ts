export default {
  // /stop, /new and /reset
  stopped: "Stopped the running turn.",
  cancelled: "Cancelled {count, plural, one {# waiting message} other {# waiting messages}}.",
  stoppedAndCancelled:
    "Stopped the running turn and cancelled {count, plural, one {# waiting message} other {# waiting messages}}.",
  cancelledByCommand: "What you had waiting here was cancelled by /{name} from another chat in this session.",
  cancelledByOperator: "What you had waiting here was cancelled by the operator.",

  // Notices
  done: "Done.",
  sessionBegan:
    "A new session has begun ({reason, select, daily {daily reset} other {the last one was idle too long}}).",
  wayBack: "/resume goes back to the last one.",
  replyNotSent: "I did not send that long reply, because too many earlier ones are still waiting to reach you.",
  noLongerAdmitted: "You are no longer admitted, so I did not answer that.",
  startsFromTranscript: "{program} no longer has this conversation, so it starts again from the transcript.",

  // Under an answer
  usage: "{model}: {input, number} tokens in, {output, number} out",
  usageUnknown: "{model}: usage not reported",
  stoppedAfterTools: "The model stopped after using tools, before it had finished.",
  cutOff: "The answer was cut off at the model's token limit.",
  declined: "The model declined to go on.",
  endedEarly: "The answer ended early, and may not be complete.",
  failedTurnsLeftOut: "The earlier messages that failed kept the model from answering, so I have left them out.",

  // Failures
  sorry: "Sorry, I could not answer that.",
  commandFailed: "/{name} failed.",
  causeInLog: "The bot's log has the cause.",
  tookTooLong: "It did not finish within {seconds, plural, =60 {a minute} one {# second} other {# seconds}}.",
  modelTookTooLong: "{model} did not finish within {seconds, plural, one {# second} other {# seconds}}.",
  noText: "{model} returned no text.",
  tooMuchText: "{model} wrote more than {limit, number} characters.",
  emptySummary: "{model} returned an empty summary.",
  tooLongForModel: "That is too long for {model}.",
  tooLongForWindow: "That is too long for {model}, whose window is {window, number} tokens.",
  accountsChanged: "Your accounts changed after I had begun to act on it, so I stopped.",
  givenUp: "It was cut short {count, number} times, so I have given it up. Please send it again.",

  // The offline model
  echo: "You said: {text}\n\nI am the offline echo model, so I only repeat what you write. For a real model, set `ANTHROPIC_API_KEY` or `OPENAI_API_KEY` and start again, or run `hawser init`.",
} as const;
