import react from "@vitejs/plugin-react";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { defineConfig } from "vite";

/** Compresses once, here, so that the server never has to. */
const gzipAssets = {
  name: "gzip-assets",
  writeBundle({ dir }) {
    for (const name of readdirSync(join(dir, "assets"))) {
      const file = join(dir, "assets", name);
      writeFileSync(`${file}.gz`, gzipSync(readFileSync(file), { level: 9 }));
    }
  },
};

export default defineConfig({
  plugins: [react(), gzipAssets],
  build: { reportCompressedSize: false, chunkSizeWarningLimit: 1200 },
  server: { proxy: { "/api": process.env.SIMPOLL_URL ?? "http://127.0.0.1:8080" } },
});
