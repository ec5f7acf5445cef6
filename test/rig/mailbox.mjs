/** The bot's messages that no test has read yet, and the tests that wait for one. */
export function mailbox() {
  const unread = new Set();
  const waiters = new Set();

  /** Hands a new or edited message to the first waiter that wants it. */
  function offer(entry) {
    for (const waiter of waiters) {
      if (!waiter.predicate(entry)) continue;
      waiters.delete(waiter);
      unread.delete(entry);
      clearTimeout(waiter.timer);
      return waiter.resolve(entry);
    }
  }

  // Scans only unread messages and pending waiters, never the whole history.
  function next(predicate = () => true, timeoutMs = 10_000) {
    for (const entry of unread) if (predicate(entry)) return (unread.delete(entry), Promise.resolve(entry));
    return new Promise((resolve, reject) => {
      const waiter = { predicate, resolve };
      waiter.timer = setTimeout(() => {
        waiters.delete(waiter);
        reject(new Error(`no matching message within ${timeoutMs} ms`));
      }, timeoutMs);
      waiters.add(waiter);
    });
  }

  return { unread, waiters, offer, next };
}
