// Packages that synchronous code loads at first use, to keep them out of start-up.
// This file is CommonJS because a bundler follows `require`, and does not follow `createRequire`.
exports.loadCroner = () => require("croner");
exports.loadEntities = () => require("entities/decode");
exports.loadJson5 = () => require("json5");
exports.loadMarked = () => require("marked");
