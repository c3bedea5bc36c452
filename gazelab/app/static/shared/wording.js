// Numbers as they are shown.

/** A dash for what is unknown. */
export const figure = (value, digits, unit = "") => (value == null ? "–" : value.toFixed(digits) + unit);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
