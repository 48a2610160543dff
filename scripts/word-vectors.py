"""Writes src/catalog/search/model/, the word vectors behind search. Needed only to change them; no build runs it.

    pip install huggingface_hub numpy onnxruntime snowballstemmer
    python scripts/word-vectors.py

Every vector is model-generated, by all-MiniLM-L6-v2 (Apache-2.0). The words are those of GPT-2's vocabulary (MIT):
it has the words of the web, such as "delete" and "filename", and lists them roughly from common to rare.
"""

import base64
import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnxruntime
import snowballstemmer
from huggingface_hub import hf_hub_download

MODEL = "Xenova/all-MiniLM-L6-v2"
VOCABULARY = "openai-community/gpt2"
# Each word is embedded in all of these phrases, which biases its vector towards its meaning in software.
CONTEXTS = ["{}", "a tool for {}", "how to {} in software"]
DIMENSIONS = 256
BATCH = 256
OUTPUT = Path(__file__).parent.parent / "src" / "catalog" / "search" / "model"


def download_json(repository, name):
    return json.loads(Path(hf_hub_download(repository, name)).read_text(encoding="utf8"))


def ranked_words():
    """Maps whole words to their ranks. Skips words that only appear capitalised, which are mostly names."""
    ranks, wanted = {}, set()
    for token, rank in sorted(download_json(VOCABULARY, "vocab.json").items(), key=lambda entry: entry[1]):
        if re.fullmatch("Ġ[A-Za-z]{2,}", token):
            word = token[1:]
            ranks.setdefault(word.lower(), rank)
            if word.islower() or word.isupper():
                wanted.add(word.lower())
    return {word: rank for word, rank in ranks.items() if word in wanted}


def tokenize(text, pieces):
    """WordPiece, for lower-case ASCII words."""
    ids = [pieces["[CLS]"]]
    for word in text.split():
        prefix = ""
        while word:
            length = next(length for length in range(len(word), 0, -1) if prefix + word[:length] in pieces)
            ids.append(pieces[prefix + word[:length]])
            word, prefix = word[length:], "##"
    return [*ids, pieces["[SEP]"]]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def embed(words):
    pieces = download_json(MODEL, "tokenizer.json")["model"]["vocab"]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)
    # Texts of one length share a batch, so nothing needs padding.
    by_length = defaultdict(list)
    for word in words:
        for context in CONTEXTS:
            ids = tokenize(context.format(word), pieces)
            by_length[len(ids)].append((word, ids))
    vectors = defaultdict(float)
    for group in by_length.values():
        for start in range(0, len(group), BATCH):
            batch, ids = zip(*group[start : start + BATCH])
            ids = np.array(ids)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            for word, vector in zip(batch, unit(session.run(None, inputs)[0].mean(axis=1))):
                vectors[word] += vector
    return vectors


def by_stem(ranks, vectors):
    """Returns the stems, most common first, and a vector for each. Words are weighted by 1 / rank (Zipf's law)."""
    stem = snowballstemmer.stemmer("english").stemWord
    forms = defaultdict(list)
    for word in ranks:
        forms[stem(word)].append(word)
    stems = sorted(forms, key=lambda key: -sum(1 / ranks[word] for word in forms[key]))
    return stems, unit(np.array([sum(vectors[word] / ranks[word] for word in forms[key]) for key in stems]))


def reduce(vectors):
    """Keeps the principal components, and rotates them to spread the variance evenly for 2-bit quantisation."""
    centred = vectors.astype(np.float64) - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    # Half-way whitening: the few broad components would otherwise drown the many that tell words apart.
    reduced = centred @ axes[:, -DIMENSIONS:] / variances[-DIMENSIONS:] ** 0.25
    rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(DIMENSIONS, DIMENSIONS)))
    return reduced @ rotation


def pack(vectors):
    """Packs each vector as one "is positive" bit per dimension, followed by one "is large" bit per dimension."""
    large = np.abs(vectors) > vectors.std(axis=1, keepdims=True)
    return np.packbits(np.hstack([vectors > 0, large]), axis=1, bitorder="little").tobytes()


def write(name, content):
    (OUTPUT / name).write_text(json.dumps(content, indent=2) + "\n", encoding="utf8")


ranks = ranked_words()
stems, vectors = by_stem(ranks, embed(ranks))
OUTPUT.mkdir(exist_ok=True)
write("stems.json", {"source": f"Generated from the vocabulary of {VOCABULARY} (MIT).", "stems": " ".join(stems)})
write(
    "vectors.json",
    {
        "source": "Model-generated with sentence-transformers/all-MiniLM-L6-v2 (Apache-2.0), reduced and quantised.",
        "base64": base64.b64encode(pack(reduce(vectors))).decode(),
    },
)
