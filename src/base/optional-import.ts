import { HawserError } from "./errors.ts";

/** Loads code that needs an optional peer dependency, and names the install command if that is missing. */
export async function importOptional<Module>(packageName: string, load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (code !== "ERR_MODULE_NOT_FOUND" || !message.includes(`'${packageName}'`)) throw cause;
    throw new HawserError("missing-package", `${packageName} is not installed. Run: npm install ${packageName}`, {
      cause,
    });
  }
}
