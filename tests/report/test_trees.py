"""``depprobe show``, and the same page from other commands."""

import json
import re

import pytest
from pages import Page, in_browser, needs_browser
from support import INPUTS, TEST, TRAIN, chain, conllu

from spacy_depprobe.treebank import read_conllu

HOSTILE = "<img/src=x/onerror=alert(1)>&amp;"
FUSED = """# sent_id = a
1\tIl\til\tPRON\t_\tNumber=Sing|Person=3\t2\tnsubj\t_\t_
2\tparle\tparler\tVERB\tV\t_\t0\troot\t_\t_
3-4\tdu\t_\t_\t_\t_\t_\t_\t_\t_
3\tde\tde\tADP\t_\t_\t5\tcase\t_\t_
4\tle\tle\tDET\t_\t_\t5\tdet\t_\t_
5\tchat\tchat\tNOUN\t_\t_\t2\tobl\t_\t_

"""
OTHER = conllu([("Oui", 0, "root")])
#: Measures the page as it is laid out, and leaves that in its title.
MEASURE = """<script>
const box = element => element.getBoundingClientRect();
document.title = JSON.stringify([...document.querySelectorAll(".scroll")].map(scroll => {
    const svg = scroll.querySelector("svg"), texts = [...svg.querySelectorAll("text")].map(box);
    const words = [...svg.querySelectorAll("g[font-size='16'] text")].map(box);
    const meet = (a, b) => a.left < b.right && b.left < a.right && Math.abs(a.top - b.top) < 5;
    const within = (a, b) => a.left >= b.left && a.right <= b.right && a.bottom <= b.bottom;
    const found = {
        overlaps: texts.some((a, n) => texts.slice(n + 1).some(b => meet(a, b))),
        is_whole: texts.every(text => within(text, box(svg))),
        starts_in_sight: within(words[0], box(scroll)),
        from_the_right: words[0].left > words[1].left,
        scrolls: scroll.scrollWidth > scroll.clientWidth,
    };
    const target = svg.querySelector("[id]");
    location.hash = target ? target.id : "";
    const caption = scroll.querySelector("figcaption");
    found.named = !caption || within(box(caption), box(scroll));
    return {...found, mark_in_sight: !target || within(box(target), box(scroll))};
}));
</script>"""


@pytest.fixture
def show(cli, tmp_path):
    def run(*texts):
        files = [tmp_path / f"{name}.conllu" for name in "ab"[: len(texts)]]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text, "utf-8")
        printed = cli("show", *files, "-o", tmp_path / "page.html").out
        return (tmp_path / "page.html").read_text("utf-8"), printed

    return run


def notes(html):
    found = re.findall("<li>(.*?)</li>", html)
    return [re.sub("<.*?>|[\u2068\u2069]", "", note) for note in found]


def test_every_column_and_multiword_token_is_drawn(show):
    drawn = Page(show(FUSED)[0].partition("<svg")[2]).text
    assert {"parle", "parler", "VERB", "V", "Person=3", "nsubj", "root", "du", "5"} <= set(drawn)


def test_a_users_text_stays_text(show):
    row = "\t".join(["1", *[HOSTILE] * 7, "_", "Check=Yes"])
    text = f"# sent_id = {HOSTILE}\n1-2\t{HOSTILE}" + "\t_" * 8 + f"\n{row}\n2{row[1:]}\n\n"
    page = Page(show(text)[0])
    assert not {"img", "script"} & dict(page.tags).keys()
    # As the sentence and as its token; and for each word, in five rows and a link.
    assert page.text.count(HOSTILE) == 2 + 2 * 6
    assert all(a["href"].startswith("#") for _, a in page.tags if "href" in a)


def test_a_missing_or_impossible_head_has_a_question_mark(show):
    rows = [("a", "_", "_"), ("b", "_", "obj"), ("c", 9, "det"), ("d", 4, "_"), ("e", 0, "root")]
    text = Page(show(conllu(rows, [("unparsed", "_", "_")]))[0]).text
    assert [each for each in text if each.endswith("?")] == ["?", "obj?", "det 9?", "4?"]


@pytest.mark.parametrize("name", ["cycle", "two_roots", "ranges_and_empty_nodes", "odd_words"])
def test_an_odd_file_is_drawn_and_agrees_with_itself(cli, tmp_path, name):
    file = INPUTS / f"{name}.conllu"
    cli("show", file, "-o", tmp_path / "one.html")
    assert (tmp_path / "one.html").read_text("utf-8").count("<svg") == len(list(read_conllu(file)))
    assert "\n0 of " in cli("show", file, file, "-o", tmp_path / "two.html").out


def test_a_file_saved_on_windows_gives_the_same_page(show):
    assert show("\ufeff" + FUSED.replace("\n", "\r\n")) == show(FUSED)


def test_marks_come_from_misc_from_comments_or_else_from_confidences(show):
    marked = "# highlight tokens = 5 3-4\n" + FUSED.replace("nsubj\t_\t_", "nsubj\t_\tCheck=Yes")
    unsure = FUSED.replace("obl\t_\t_", "obl\t_\tHeadConfidence=0.900|LabelConfidence=0.500")
    html, _ = show(marked + unsure + FUSED)
    assert notes(html) == ["1 Il – arc", "5 chat – tag", "5 chat – arc"]
    assert html.count("stroke-dasharray") == 2


def test_two_files_show_only_their_differences_whatever_the_order(show):
    changed = FUSED.replace("2\tobl", "2\tobl:arg").replace("\tparler", "\tparle")
    changed = changed.replace("Number=Sing|Person=3", "Person=3|Number=Sing").replace("ADP", "_")
    html, printed = show(FUSED + OTHER, OTHER + conllu(chain(2)) + changed)
    assert notes(html) == ["2 parle – LEMMA parler / parle", "5 chat – DEPREL obl / obl:arg"]
    assert html.count("<svg") == 2
    rows = {
        name: figures for name, *figures in (x.rsplit(None, 2) for x in printed.split("\n")[1:9])
    }
    assert rows["head and label (LAS)"] == ["83.3", "6"] and rows["head (UAS)"] == ["100.0", "6"]
    assert rows["UPOS"] == ["100.0", "4"] and rows["lemma"] == ["80.0", "5"]
    assert re.search(r"1 of 2 shared sentences differ. Only in \S*b.conllu: 1.", printed)


def test_a_disputed_head_is_named_with_each_files_own_number(show):
    apart = conllu([("a", 0, "root"), ("b", 1, "x"), ("c", 1, "x"), ("d", 3, "x")])
    joined = conllu([("a b", 0, "root"), ("c", 3, "x"), ("d", 1, "x")])
    assert notes(show(apart, joined)[0])[2:] == ["3 c – HEAD 1 a / 3 d", "4 d – HEAD 3 c / 1 a b"]


def test_arcs_that_make_no_tree_are_marked(show):
    html, _ = show(conllu([("a", 2, "x"), ("b", 1, "x")], [("c", 0, "root"), ("d", 0, "root")]))
    cycle, roots = notes(html)
    assert cycle == "1 a – a cycle through word 1" and roots.startswith("2 d – more than one root")


def test_words_that_are_split_differently_leave_the_other_arcs_comparable(show):
    apart = conllu([("New", 2, "flat"), ("York", 3, "nsubj"), ("never", 4, "x"), ("is", 0, "root")])
    joined = conllu([("New York", 2, "nsubj"), ("never", 3, "x"), ("is", 0, "root")])
    assert notes(show(apart, joined)[0]) == [
        "1 New – split differently",
        "2 York – split differently",
    ]


def test_what_cannot_be_shown_is_explained(cli, tmp_path):
    page = tmp_path / "page.html"
    assert "no sentence with the same text" in cli("show", TEST, TRAIN, "-o", page, fails=True).err
    assert "end in .html" in cli("show", TEST, "-o", tmp_path / "a.conllu", fails=True).err
    assert "tabs" in cli("show", INPUTS / "spaces_for_tabs.conllu", "-o", page, fails=True).err
    assert not page.exists()


def test_a_page_replaces_only_its_own_untouched_self(cli, stdin, tmp_path):
    page = tmp_path / "page.html"
    for _ in range(2):
        stdin(FUSED)
        cli("show", "-", "-o", page)
    stdin(OTHER)
    assert "other input" in cli("show", "-", "-o", page, fails=True).err
    page.write_text("mine")
    assert "not replaced" in cli("show", TEST, "-o", page, fails=True).err
    assert "not replaced" in cli("parse", TEST, "--lang", "en", "-o", page, fails=True).err


@pytest.mark.parametrize("command", [["parse", "--confidence"], ["select", "--words", 30]])
def test_parse_and_select_write_the_page_that_show_makes(cli, model, tmp_path, command):
    direct, shown, file = (tmp_path / name for name in ("direct.HTML", "shown.html", "a.conllu"))
    cli(*(x for x in command if x != "--confidence"), TEST, "-m", model, "-o", direct)
    cli(*command, TEST, "-m", model, "-o", file)
    cli("show", file, "-o", shown)
    ours, theirs = (page.read_text("utf-8").partition("</h1>")[2] for page in (direct, shown))
    assert ours == theirs and "stroke-dasharray" in ours


@needs_browser
@pytest.mark.parametrize("compared", [False, True])
def test_in_a_browser_nothing_overlaps_or_is_cut_off_and_long_trees_scroll(
    show, tmp_path, compared
):
    long = ["# highlight deprels = 50\n" + conllu(chain(60, word)) for word in ("WOMAN", "ספר")]
    text = "".join(long) + FUSED
    changed = text.replace("\t49\tdep", "\t49\tobj").replace("obl", "obj")
    html, _ = show(text, changed) if compared else show(text)
    # The page itself allows no script.
    measured = re.sub("<meta http-equiv.*>", "", html) + MEASURE
    (tmp_path / "measured.html").write_text(measured, "utf-8")
    text = in_browser(tmp_path / "measured.html", tmp_path / "profile").text
    found = json.loads(next(each for each in text if each.startswith("[")))
    sound = {"overlaps": False, "is_whole": True, "starts_in_sight": True, "mark_in_sight": True}
    sound["named"] = True
    assert found == [
        {**sound, "scrolls": True, "from_the_right": False},
        {**sound, "scrolls": True, "from_the_right": True},
        {**sound, "scrolls": False, "from_the_right": False},
    ]
