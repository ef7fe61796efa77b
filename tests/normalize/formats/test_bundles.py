"""Folders and archives."""

import shutil
import zipfile
from pathlib import Path

import pytest

from deroman.models.errors import DeromanError
from deroman.normalize.formats.conversion import convert_file
from deroman.normalize.formats.options import ReadOptions
from deroman.normalize.options import Options
from tests.normalize.formats.files import SAMPLES, convert, records, rejects, said, write

CHAT = "14/03/2024, 10:00 - Gleb: privet\n"


def archive(name, members):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as new:
        for member, content in members.items():
            new.writestr(member, content)
    return Path(name)


@pytest.fixture
def folder():
    write("export/a/chat.txt", CHAT + "14/03/2024, 10:01 - Gleb: list.txt (file attached)\n")
    write("export/a/list.txt", "privet")
    write("export/a/photo.jpg", b"\xff\xd8 privet").chmod(0o600)
    write("export/b.csv", "from,text\nGleb,spasibo\n")
    archive("export/c.zip", {"_chat.txt": CHAT})
    write("export/settings.json", '{\n"theme": "privet"\n}')
    Path("export/empty").mkdir()
    return Path("export")


def test_a_folder_converts_to_a_folder_with_authors_pooled(folder, heard):
    notes = convert_file(folder, Path("native"), Options("ru"), ReadOptions())
    assert heard == [[("Gleb", "privet"), ("Gleb", "spasibo"), ("Gleb", "privet")]]
    assert "Gleb: привет" in Path("native/a/chat.txt").read_text()
    assert "спасибо" in Path("native/b.csv").read_text()
    assert "привет" in zipfile.Path("native/c.zip", "_chat.txt").read_text(encoding="utf-8")
    for name in ("a/list.txt", "a/photo.jpg", "settings.json"):
        assert Path("native", name).read_bytes() == (folder / name).read_bytes()
    assert Path("native/a/photo.jpg").stat().st_mode & 0o777 == 0o600
    assert Path("native/empty").is_dir()
    assert [note.split(":")[0] for note in notes] == ["export/a/list.txt", "export/settings.json"]


def test_a_folder_as_one_table_and_as_posts(folder):
    rows = [(row["file"], row["native"]) for row in records(convert(folder, "native.jsonl"))]
    assert rows == [
        ("a/chat.txt", "привет"),
        ("a/chat.txt", ""),
        ("b.csv", "спасибо"),
        ("c.zip/_chat.txt", "привет"),
    ]
    assert [text for _, text in said(folder)] == ["privet", "", "spasibo", "privet"]
    assert "settings.json: no text column" in rejects(folder)[-1]["reason"]


def test_a_folder_to_an_archive_and_back(folder):
    unpacked = convert(convert(folder, "native.zip"), "unpacked")
    assert "Gleb: привет" in (unpacked / "a/chat.txt").read_text()
    assert (unpacked / "empty").is_dir()


def test_one_broken_file_stops_the_whole_folder(folder):
    write("export/z.jsonl", '{"text": "da"}\n{"text"\n')
    with pytest.raises(DeromanError, match=r"z\.jsonl, line 2"):
        convert(folder, "native")
    assert list(Path().iterdir()) == [folder]


def test_force_replaces_only_files_of_the_same_name(folder):
    write("native/b.csv", "old")
    write("native/mine.txt", "mine")
    with pytest.raises(DeromanError, match="--force"):
        convert(folder, "native")
    convert(folder, "native", force=True)
    assert "спасибо" in Path("native/b.csv").read_text()
    assert Path("native/mine.txt").read_text() == "mine"


@pytest.mark.parametrize("output", ["export", "export/native", "."])
def test_the_input_folder_is_never_written_to(output):
    write("export/chat.txt", CHAT)
    inner = write("export/export/chat.txt", CHAT + CHAT)
    with pytest.raises(DeromanError, match="input"):
        convert(Path("export"), output, force=True)
    assert (Path("export/chat.txt").read_text(), inner.read_text()) == (CHAT, CHAT + CHAT)


def test_a_chosen_format_leaves_other_files_alone():
    Path("export").mkdir()
    shutil.copy(SAMPLES / "irssi.log", "export")
    write("export/notes.txt", "privet")
    output = convert(Path("export"), format="irc")
    assert "привет" in (output / "irssi.log").read_text()
    assert (output / "notes.txt").read_text() == "privet"


def test_an_archives_members_keep_their_details():
    def details(path):
        with zipfile.ZipFile(path) as opened:
            return [
                (m.filename, m.date_time, m.compress_type, m.external_attr)
                for m in opened.infolist()
            ]

    assert details(convert(SAMPLES / "wa-ios-ru.zip")) == details(SAMPLES / "wa-ios-ru.zip")


def test_an_archives_one_chat_as_a_file():
    export = archive(
        "export.zip", {"_chat.txt": CHAT, "__MACOSX/._chat.txt": b"\0\5", "n.txt": "da"}
    )
    assert convert(export, "chat.txt").read_text() == CHAT.replace("privet", "привет")


@pytest.mark.parametrize(
    "name", ["../out.txt", "/tmp/out.txt", "a/../../out.txt", "..\\out.txt", "C:out.txt"]
)
def test_member_names_cannot_escape(name):
    export = archive("export.zip", {"_chat.txt": CHAT, name: "privet"})
    with pytest.raises(DeromanError, match="leads outside"):
        convert(export, "native")
    assert list(Path().iterdir()) == [export]


@pytest.mark.parametrize("name", ["export.zip", "export.xlsx"])
def test_an_archive_that_expands_too_far_is_refused(name, monkeypatch):
    monkeypatch.setattr("deroman.normalize.formats.archives.ALWAYS_ALLOWED_BYTES", 1 << 20)
    with pytest.raises(DeromanError, match="expands to 2 MB, past the limit"):
        convert(archive(name, {"_chat.txt": CHAT, "zeros": bytes(2 << 20)}))


def test_an_archive_without_messages_is_refused():
    with pytest.raises(DeromanError, match="holds no chat log"):
        convert(archive("export.zip", {"photo.jpg": b"\xff\xd8"}))
