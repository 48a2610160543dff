/**
 * The same as `{ ...base, ...more }`, for code that runs on every call. V8 builds a new hidden class for each object
 * literal that starts with a spread and then gains fields, which slows every function that later reads the object.
 */
export const extend = <Base extends object, More>(base: Base, more: More): Base & More => Object.assign({}, base, more);
