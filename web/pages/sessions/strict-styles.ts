import { styleNonce } from "../../api/index.ts";

// xterm writes <style> elements and style attributes, both of which the page's policy forbids. The elements are given
// the page's nonce, and the attributes go through the CSS object model, which no injected markup can reach.

function setAttribute(this: HTMLElement, name: string, value: string): void {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}

function createElement(tag: string): HTMLElement {
  const element = Document.prototype.createElement.call(document, tag);
  return Object.assign(element, tag === "style" ? { nonce: styleNonce } : { setAttribute });
}

/** For xterm's `documentOverride`. */
export const strictDocument = new Proxy(document, {
  get(real, name) {
    if (name === "createElement") return createElement;
    const value = Reflect.get(real, name);
    return typeof value === "function" ? value.bind(real) : value;
  },
});

/** While a terminal opens, its scroll bar takes the real document whatever it was given. */
export function strictly(open: () => void): void {
  Object.defineProperty(document, "createElement", { value: createElement, configurable: true });
  try {
    open();
  } finally {
    Reflect.deleteProperty(document, "createElement");
  }
}
