import { createContext, use } from "react";
import type { Schema } from "./client";

export type Role = Schema["Role"];

const RANKS: Record<Role, number> = { viewer: 0, operator: 1, admin: 2 };

export const CallerContext = createContext<Schema["Caller"]>({ name: "", role: "viewer" });

/** Answers whether whoever is signed in has a role, or a higher one. */
export function useCan() {
  const caller = use(CallerContext);
  return (role: Role) => RANKS[caller.role] >= RANKS[role];
}
