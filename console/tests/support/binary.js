import { fileURLToPath } from "node:url";

export const binary =
  process.env.SIMPOLL_BINARY ?? fileURLToPath(new URL("../../../target/debug/simpoll", import.meta.url));
