// Every text is written in both languages where it is used, so that neither can be missing.
// The language is fixed for the life of the page, which lets texts be constants.

const KEY = "simpoll.language";

export const isChinese = (localStorage.getItem(KEY) ?? navigator.language).startsWith("zh");
export const locale = isChinese ? "zh-CN" : "en";

export function t<T = string>(english: T, chinese: T): T {
  return isChinese ? chinese : english;
}

export function switchLanguage() {
  localStorage.setItem(KEY, isChinese ? "en" : "zh");
  location.reload();
}
