"""Separable verbs, whose lemma in Dutch treebanks has the particle wherever that stands."""

from collections.abc import Sequence

from ...treebank.sentence import Sentence

_PARTICLE = "compound:prt"


def with_particles(
    sentence: Sentence, tags: Sequence[str], lemmas: Sequence[str], joint: str
) -> Sequence[str]:
    """*Bel* is ``op_bellen`` if the tree gives it *op*, whatever particle it had in training."""
    if not joint:
        return lemmas
    arcs = zip(sentence.tree.heads, sentence.tree.labels, sentence.words, strict=True)
    particles = {head - 1: word.lower() for head, label, word in arcs if label == _PARTICLE}
    joined = list(lemmas)
    for index in (index for index, tag in enumerate(tags) if tag == "VERB"):
        start, _, verb = lemmas[index].rpartition(joint)
        if verb and (not start or start.split(joint)[0] not in sentence.words[index].lower()):
            joined[index] = particles[index] + joint + verb if index in particles else verb
    return joined
