import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { SearchDocument } from "./fields.js";
import { createRanker } from "./ranker.js";

const NOTES: SearchDocument[] = [
  { title: "forecast", text: "Tomorrow's weather in any city." },
  { title: "garage", text: "Book a car repair." },
  { title: "keyvault", text: "Holds secrets." },
  { title: "mirror", text: "Copy a GitHub repository." },
  { title: "bookshelfplanner", text: "Plans furniture." },
  { title: "menu", text: "Le café ouvre à midi." },
  { title: "tokyo", text: "東京の天気予報を表示する" },
  { title: "cleanup", text: "删除临时文件" },
  { title: "seoul", text: "파일을 검색합니다" },
  { title: "moscow", text: "Удалить старые записи" },
];

const titles = (documents: SearchDocument[], query: string) =>
  createRanker(documents)
    .search(query, { limit: 5 })
    .map((index) => documents[index]?.title);

describe("what is found", () => {
  test.each([
    ["another form of a word", "repairing", "garage"],
    ["a word of the same meaning", "automobile", "garage"],
    ["swapped letters", "waether", "forecast"],
    ["a missing letter", "secrts", "keyvault"],
    ["two slips in a long word", "reposatorry", "mirror"],
    ["two words for one", "key vault", "keyvault"],
    ["one word for camel case", "github", "mirror"],
    ["a part of a run-together title", "planner", "bookshelfplanner"],
    ["no accent", "cafe", "menu"],
    ["a combining accent", "cafe\u0301", "menu"],
    ["full-width letters", "ｗｅａｔｈｅｒ", "forecast"],
    ["Japanese", "天気", "tokyo"],
    ["Chinese", "如何删除文件", "cleanup"],
    ["one ideograph", "删", "cleanup"],
    ["Korean without its particle", "파일", "seoul"],
    ["Cyrillic in another case", "удалить", "moscow"],
  ])("%s", (_, query, title) => {
    expect(titles(NOTES, query)[0]).toBe(title);
  });

  test.each(["", "  ", "?!", "zzzqqq", "xkcdqwv plorfg", "what is the", "senator"])("%j finds nothing", (query) => {
    expect(titles(NOTES, query)).toEqual([]);
  });

  test("a real word is not taken for a typo", () => {
    expect(titles(NOTES, "leather")).not.toContain("forecast");
  });
});

describe("the order", () => {
  test("title, first sentence, later text, labels, small print", () => {
    const documents = [
      { title: "q1", text: "", smallPrint: "zork" },
      { title: "q2", text: "", labels: "zork" },
      { title: "q3", text: "Blip. Zork." },
      { title: "q4", text: "Zork." },
      { title: "zork", text: "" },
    ];
    expect(titles(documents, "zork")).toEqual(["zork", "q4", "q3", "q2", "q1"]);
  });

  test("keywords keep their weight where few documents have any", () => {
    const others = Array.from({ length: 500 }, () => ({ title: "other", text: "Blip." }));
    const documents = [
      { title: "q1", text: "", labels: "zork" },
      { title: "q2", text: "", keywords: "zork" },
    ];
    const labelled = others.map((other) => ({ ...other, labels: "blip" }));
    expect(titles([...documents, ...labelled], "zork")).toEqual(["q2", "q1"]);
  });

  test("the word itself comes before its relative", () => {
    const documents = [
      { title: "q1", text: "automobile" },
      { title: "q2", text: "car" },
    ];
    expect(titles(documents, "car")).toEqual(["q2", "q1"]);
  });

  test("word order tells two documents with the same words apart", () => {
    const documents = [
      { title: "q1", text: "Convert image to text" },
      { title: "q2", text: "Convert text to image" },
    ];
    expect(titles(documents, "text to image")[0]).toBe("q2");
    expect(titles(documents, "image to text")[0]).toBe("q1");
  });

  test("a quoted word counts for less", () => {
    const documents = [
      { title: "zork", text: "" },
      { title: "frob", text: "" },
    ];
    expect(titles(documents, 'frob "zork"')[0]).toBe("frob");
    expect(titles(documents, '"frob" zork')[0]).toBe("zork");
  });

  test("equals keep their order, and a filter reaches past any number of them", () => {
    const ranker = createRanker(Array.from({ length: 500 }, () => ({ title: "same", text: "Read a file." })));
    expect(ranker.search("file", { limit: 200 })).toEqual([...Array(200).keys()]);
    expect(ranker.search("file", { limit: 2, accept: (index) => index > 490 })).toEqual([491, 492]);
  });
});

describe("for any documents", () => {
  const word = fc.constantFrom("file", "folder", "delete", "remove", "the", "gitHub", "天気", "flie", "constructor");
  const text = fc.oneof(
    fc.array(word).map((words) => words.join(" ")),
    fc.string({ unit: "binary" }),
  );
  const documents = fc.array(fc.record({ title: text, text, labels: text }), { maxLength: 80, size: "max" });

  test("results are distinct and accepted, and a smaller limit gives their beginning", () => {
    fc.assert(
      fc.property(documents, text, fc.nat(60), (all, query, limit) => {
        const ranker = createRanker(all);
        const accept = (index: number) => index % 4 !== 0;
        const found = ranker.search(query, { limit: 100, accept });
        expect(found).toEqual([...new Set(found)].filter((index) => accept(index) && index < all.length));
        expect(ranker.search(query, { limit, accept })).toEqual(found.slice(0, limit));
      }),
    );
  });

  test("a filter only takes results away", () => {
    fc.assert(
      fc.property(documents, text, (all, query) => {
        const ranker = createRanker(all);
        const accept = (index: number) => index % 2 === 0;
        const unfiltered = ranker.search(query, { limit: 100 });
        expect(new Set(ranker.search(query, { limit: 100, accept }))).toEqual(new Set(unfiltered.filter(accept)));
      }),
    );
  });

  test("earlier queries change nothing", () => {
    fc.assert(
      fc.property(documents, text, text, (all, earlier, query) => {
        const used = createRanker(all);
        used.search(earlier, { limit: 5 });
        expect(used.search(query, { limit: 5 })).toEqual(createRanker(all).search(query, { limit: 5 }));
      }),
    );
  });
});
