export function loadCroner(): typeof import("croner", { with: { "resolution-mode": "import" } });
export function loadEntities(): typeof import("entities/decode", { with: { "resolution-mode": "import" } });
export function loadJson5(): typeof import("json5");
export function loadMarked(): typeof import("marked", { with: { "resolution-mode": "import" } });
