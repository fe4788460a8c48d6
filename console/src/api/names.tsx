// Short lists that other pages choose from.

import { Select, type SelectProps } from "antd";
import { localName } from "../lib/shipped";
import { useQuery } from "./client";

const SETTLED = { staleTime: 60_000 };

export function useAccountNames() {
  const accounts = useQuery("get", "/accounts", {}, SETTLED).data?.items ?? [];
  return Object.fromEntries(accounts.map(({ name }) => [name, name]));
}

export function useConfigNames() {
  const configs = useQuery("get", "/configs", {}, SETTLED).data?.items ?? [];
  return Object.fromEntries(configs.map(({ id, name }) => [id, localName(name)]));
}

export function AccountChoice(props: SelectProps) {
  const options = Object.keys(useAccountNames()).map((value) => ({ value, label: value }));
  return <Select options={options} virtual={false} {...props} />;
}
