import { catalogue } from "../../language/catalogue.ts";

export const words = catalogue("identity", {
  en: () => import("./en.ts"),
  pt: () => import("./pt.ts"),
  "zh-Hant": () => import("./zh-Hant.ts"),
  "zh-Hans": () => import("./zh-Hans.ts"),
});
