import { HawserError, hasCode, messageOf } from "./errors.ts";

/**
 * For `import("pg").catch(notInstalled("pg"))`, which names the install command if an optional peer is missing.
 * A bundler lets a package be missing only where `.catch` follows its `import()` directly.
 */
export function notInstalled(packageName: string): (cause: unknown) => never {
  return (cause) => {
    const isMissing = hasCode(cause, "ERR_MODULE_NOT_FOUND", "MODULE_NOT_FOUND");
    if (!isMissing || !messageOf(cause).includes(`'${packageName}'`)) throw cause;
    throw new HawserError("missing-package", `${packageName} is not installed. Run: npm install ${packageName}`, {
      cause,
    });
  };
}

/** Loads code that needs an optional peer dependency, and names the install command if that is missing. */
export function importOptional<Module>(packageName: string, load: () => Promise<Module>): Promise<Module> {
  return load().catch(notInstalled(packageName));
}
