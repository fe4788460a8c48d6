import { useSyncExternalStore } from "react";

/** A value that the browser keeps, and that components and other tabs can follow. */
export function stored(storage: Storage, key: string) {
  const get = () => storage.getItem(key);
  const subscribe = (notify: () => void) => {
    addEventListener("storage", notify);
    return () => removeEventListener("storage", notify);
  };
  return {
    get,
    useValue: () => useSyncExternalStore(subscribe, get),
    set(value: string | null) {
      if (value === null) storage.removeItem(key);
      else storage.setItem(key, value);
      // The browser tells only the other tabs.
      dispatchEvent(new Event("storage"));
    },
  };
}
