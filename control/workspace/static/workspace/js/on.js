/** Listen on the document, so that a listener outlives the elements that it is for. */
export function on(type, selector, listener) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) listener(element, event);
  });
}
