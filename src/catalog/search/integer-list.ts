/** A growable list of integers in a typed array. It takes half the memory of an array, and less garbage collection. */
export class IntegerList {
  length = 0;
  #items = new Int32Array(256);

  push(item: number): void {
    if (this.length === this.#items.length) {
      const larger = new Int32Array(this.length * 2);
      larger.set(this.#items);
      this.#items = larger;
    }
    this.#items[this.length++] = item;
  }

  toArray(): Int32Array {
    return this.#items.slice(0, this.length);
  }
}
