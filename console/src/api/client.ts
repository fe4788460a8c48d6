// The admin API. Its paths and types are generated from the OpenAPI document.

import { QueryClient } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import createQueryHooks from "openapi-react-query";
import { stored } from "../lib/stored";
import type { components, operations, paths } from "./schema";

export type Schema = components["schemas"];
export type QueryOf<Id extends keyof operations> = NonNullable<operations[Id]["parameters"]["query"]>;

/** Any answer but a success. A request throws it. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly problem: Partial<Schema["Problem"]>,
  ) {
    super(problem.detail ?? `HTTP ${status}`);
  }
}

export const token = stored(localStorage, "simpoll.token");
export const api = createClient<paths>({ baseUrl: "/api/v1" });
export const { useQuery } = createQueryHooks(api);

/** Options for a query whose answer is kept up to date while the tab is visible. */
export const LIVE = { refetchInterval: 3000 };

export const queries = new QueryClient({
  defaultOptions: {
    queries: { staleTime: 1000, retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export function signOut() {
  token.set(null);
  queries.clear();
}

/** The body of an answer. It is there, because a refusal throws. */
export async function bodyOf<T>(request: Promise<{ data?: T }>) {
  return (await request).data as T;
}

api.use({
  onRequest({ request }) {
    if (!request.headers.has("Authorization")) request.headers.set("Authorization", `Bearer ${token.get()}`);
  },
  async onResponse({ response }) {
    if (response.ok) return;
    if (response.status === 401 && token.get()) signOut();
    // A proxy's error page is not a problem document.
    const problem = (await response.json().catch(() => ({}))) as Partial<Schema["Problem"]>;
    throw new Refusal(response.status, problem);
  },
});
