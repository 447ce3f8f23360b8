import numpy
import pytest

from spacy_depprobe.segment.conventions import CASELESS_STOP, survey_rules
from spacy_depprobe.segment.cutting import Abbreviations, cut
from spacy_depprobe.segment.expansion import Expander, survey_expansions
from spacy_depprobe.segment.passage import Passage
from spacy_depprobe.treebank.hashing import span_hashes, string_hashes, table_rows

NONE_KNOWN, ALL_RULES = Abbreviations(), survey_rules([], None)


def pieces(text, ends):
    return [text[a:b].strip() for a, b in zip([0, *ends], ends, strict=False)]


def cut_with(text, token_chance, stop_after="", known=NONE_KNOWN, rules=ALL_RULES):
    candidates = numpy.array([n + 1 for n, character in enumerate(text) if character != " "])
    chances = numpy.array([(token_chance, text[offset - 1] in stop_after) for offset in candidates])
    found = cut(text, candidates, chances, known, spaced=False, rules=rules)
    return [pieces(text, ends) for ends in found]


@pytest.mark.parametrize(
    "whole",
    [
        "https://example.org/a_(b)?c=1&d=2",
        "www.example.org/x",
        "example.com/watch?v=a1",
        "jo.ann+1@example.co.uk",
        "7,25",
        "1.200.000,75",
        "@sam_k",
        "#RainyDay",
        "F#",
        "C++",
        "Vue.js",
        "src/app/main.py",
        "/usr/local/bin",
        "~/.config/app",
        "C:\\Users\\jo",
        "👩🏽‍🔬",
        "🇵🇹",
        "❤️",
        "ی\u200cر",
        "e\u0301",
    ],
)
def test_what_is_one_token_in_any_language_stays_whole(whole):
    assert cut_with(f"({whole}).", 1.0)[0] == ["(", whole, ")", "."]


@pytest.mark.parametrize("sign", "`*|—~")
def test_an_address_ends_before_markup(sign):
    assert cut_with(f"{sign}http://a.org/b{sign}", 1.0)[0] == [sign, "http://a.org/b", sign]


@pytest.mark.parametrize("text", ["and/or", "1,2,3", "12.3.1950", "#1", "end.Next", "a+b", "km/h"])
def test_what_only_looks_like_a_number_a_tag_or_a_path_is_left_to_the_network(text):
    assert cut_with(text, 1.0)[0] == list(text)


def test_a_whole_token_leaves_the_mark_after_it():
    assert cut_with("F#, C++.", 0.0)[0] == ["F#", ",", "C++", "."]


def test_an_ideographic_stop_ends_a_sentence_unless_a_quote_goes_on():
    assert cut_with("うん。「いや。」と言う。", 1.0)[1] == ["うん。「いや。」と言う。"]
    assert cut_with("うん。そう。行く", 1.0)[1] == ["うん。", "そう。", "行く"]


def test_a_japanese_quotation_stays_with_the_verb_that_reports_it():
    sentences = ["「いや。」と言う。", "「そう。」", "ところが来ない。"]
    assert cut_with("".join(sentences), 1.0, "。")[1] == sentences


def test_in_an_unknown_script_a_stop_ends_a_sentence_unless_its_word_is_short():
    sentences = ["ᚠᚢ. ᚦᚨᚱᚲᚷ.", "ᚹᚺᚾᛁ?", "ᛃᛇ"]
    assert cut_with(" ".join(sentences), 1.0, rules=[CASELESS_STOP])[1] == sentences


def test_a_rule_is_dropped_for_a_treebank_that_does_otherwise():
    split = [Passage((), text="3,5 m", token_ends=[1, 2, 3, 5])] * 12
    rules = survey_rules(split, None)
    assert set(ALL_RULES) - set(rules) == {"numbers"}
    assert cut_with("3,5", 1.0, rules=rules)[0] == ["3", ",", "5"]
    assert survey_rules([], rules) == rules  # More data that says nothing changes nothing.


def test_a_full_stop_that_ends_a_sentence_leaves_its_word_more_readily():
    assert cut_with("Go. On", 0.3, ".")[0] == ["Go", ".", "On"]
    assert cut_with("Go. On", 0.3)[0] == ["Go.", "On"]


def test_an_emoji_leaves_the_word_that_it_touches():
    assert cut_with("good🙂night", 0.0)[0] == ["good", "🙂", "night"]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Es regnete. ", "»Wir bleiben.« ", "„Gut.“ ", "Er ging."],
        ["« Il ferme. » ", "Ils sortent. ", "« Où ? »"],
        ["走吧！", "“来得及。”", "他笑了。", "「好。」"],
        ["Done. ", '"Go." ', "(Now.) ", "Good! 🙂 ", "Bye."],
        ["It fell.[4] ", "Nobody came.[5][6] ", "Sheep graze."],
        ["12. Open it. ", "Stop."],
    ],
)
def test_quotes_emoji_and_markers_go_with_their_sentence(sentences):
    assert cut_with("".join(sentences), 1.0, ".!?。！")[1] == [s.strip() for s in sentences]


def expander(**forms):
    passages = [
        Passage((), text=form, token_ends=[len(form)], expansions={len(form): tuple(words.split())})
        for form, words in forms.items()
    ]
    return Expander(survey_expansions(passages, {}))


def test_an_edit_seen_on_one_form_is_kept_for_that_form():
    expand = expander(du="de le")
    assert [each.spelt_like("Du") for each in expand.readings("du")] == [("Du",), ("De", "le")]
    assert expand.readings("du")[1].spelt_like("DU") == ("DE", "LE")
    assert expand.readings("perdu") == []


def test_an_edit_seen_on_several_forms_is_tried_on_new_ones():
    expand = expander(**{"dog's": "dog 's", "cat's": "cat 's"})
    assert expand.readings("mcrae's")[1].spelt_like("McRae’s") == ("McRae", "’s")


def test_a_stem_loses_the_accent_that_its_pronouns_gave_it():
    expand = expander(tómalo="toma lo", míralo="mira lo")
    assert ("Busca", "lo") in [each.spelt_like("Búscalo") for each in expand.readings("búscalo")]


def test_an_ethiopic_word_may_end_inside_a_letter():
    expand = expander(ቤቱ="ቤት ኡ", ልጁ="ልጅ ኡ")
    assert [each.words for each in expand.readings("ልብሱ")] == [("ልብሱ",), ("ልብስ", "ኡ")]


def test_a_reading_says_what_the_dictionary_knows():
    def listed(form):
        return Expander(facts).readings(form)[1].listed

    passages = [
        Passage((), text=f"{verb}me", token_ends=[5], expansions={5: (verb, "me")})
        for verb in ("ver", "dar")
    ]
    facts = survey_expansions(passages, {}) | {"dictionary": "es"}
    assert listed("ayudarme") == listed("traerme") != listed("enorme")
    of_verbs = Expander(facts | {"infinitives": ["ar", "er"]})
    assert [len(of_verbs.readings(form)) for form in ("traerme", "enorme")] == [2, 0]


def test_a_common_word_that_was_never_split_is_in_no_doubt():
    split = [
        Passage((), text=f"{x}s", token_ends=[3], expansions={3: (x, "s")}) for x in ("it", "he")
    ]
    whole = [Passage((), text="was", token_ends=[3]) for _ in range(20)]
    expand = Expander(survey_expansions(split + whole, {}))
    assert (len(expand.readings("was")), len(expand.readings("has"))) == (0, 2)


def test_hashes_depend_on_the_text_alone_and_never_change():
    assert len(set(span_hashes("cat concat", [0, 7], [3, 10]))) == 1
    assert table_rows(string_hashes(["cat", "猫"])[None], 2**18).tolist() == [[169161, 71593]]


@pytest.mark.parametrize("dotted", ["z. B.", "т. е.", "12. 3. 1950.", "J. R. R."])
def test_no_sentence_ends_inside_initials_or_a_date(dotted):
    assert cut_with(f"So {dotted} Then 5. A", 1.0, ".")[1] == [f"So {dotted}", "Then 5.", "A"]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ask Prof. Vale.", "Go."],
        ["Ask the prof.", "Then go."],
        ["See prof. or p. two."],
        ["It ended.", "then we left."],
    ],
)
def test_an_abbreviation_ends_a_sentence_only_before_a_usual_opener(sentences):
    known = Abbreviations(forms=["prof"], openers=["then"])
    assert cut_with(" ".join(sentences), 1.0, ".", known)[1] == sentences


@pytest.mark.parametrize(("keep_stop", "last"), [(True, "f."), (False, ".")])
def test_an_abbreviation_keeps_its_full_stop_as_the_treebank_would(keep_stop, last):
    known = Abbreviations(forms=["prof"], keep_stop=keep_stop)
    assert cut_with("Prof. X", 1.0, ".", known)[0][-2] == last


def test_no_sentence_starts_with_a_comma():
    assert cut_with("a x, b x ,,c", 1.0, "x")[1] == ["a x,", "b x", ",,c"]
    assert cut_with("Why?, he said! ;) Go", 1.0, "?!")[1] == ["Why?, he said!", ";) Go"]


def test_a_quote_between_spaces_is_no_sentence_by_itself():
    assert len(cut_with('Go . " Stop', 1.0, '."')[1]) == 2


def test_a_row_of_one_mark_is_split_everywhere_or_nowhere():
    chances = numpy.array([(1.0, 0), (1.0, 0), (0, 0), (1.0, 0)])
    assert cut("a...", numpy.arange(1, 5), chances, NONE_KNOWN, spaced=False)[0] == [1, 4]


def test_a_mark_that_leaves_several_words_is_moved_out_of_any():
    expand = expander(**{"ո՞վ": "ով ՞", "ի՞նչ": "ինչ ՞", "ա՛ս": "աս ՛"})
    passage = Passage((), text="ու՞ր ե՛կ", token_ends=[4, 8])
    assert expand.marks_moved_out(passage) == {4: ("ուր", "՞")}
