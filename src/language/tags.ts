// Language tags, such as `pt-BR`. `Intl.Locale` would load megabytes of data on a turn that says nothing.

const TAG = /^([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?(?:[-.@]|$)/;
const TRADITIONAL_REGIONS = ["tw", "hk", "mo"];

/** The usual spelling of a tag, with the script for Chinese: `zh_tw` is `zh-Hant-TW`. Undefined if it is not a tag. */
export function readTag(written: unknown): string | undefined {
  const match = typeof written === "string" && TAG.exec(written.trim().toLowerCase().replaceAll("_", "-"));
  if (!match) return undefined;
  const [, language, named, region = ""] = match;
  const script = named ?? (language !== "zh" ? "" : TRADITIONAL_REGIONS.includes(region) ? "hant" : "hans");
  return [language, script.replace(/^./, (first) => first.toUpperCase()), region.toUpperCase()]
    .filter(Boolean)
    .join("-");
}

/** The tags to look under for a locale, closest first: for `zh-TW`, `zh-Hant-TW`, `zh-Hant` and `zh`. */
export function tagsFor(locale: string): string[] {
  const parts = readTag(locale)?.split("-") ?? [];
  return parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join("-"));
}
