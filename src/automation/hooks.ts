import type { Services } from "../turn/services.ts";

export declare function hooksHandler(services: Services): (request: Request) => Promise<Response>;
