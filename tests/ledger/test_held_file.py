import io

import pytest

from crawler.ledger.journal import HeldFile, Tail

OLD, NEW = b"old\n", "né\n".encode() + b"\xff"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "feed").write_bytes(OLD)
    return tmp_path / "feed"


def test_bytes_reach_the_file_only_when_released(path):
    with HeldFile(path.open("ab"), lambda: None) as held:
        held.write(NEW)
        held.flush()
        assert (path.read_bytes(), held.tell()) == (OLD, len(OLD + NEW))
        held.release()
        assert path.read_bytes() == OLD + NEW


@pytest.mark.parametrize("commits", [True, False])
def test_closing_writes_only_what_is_committed(path, commits):
    held = HeldFile(path.open("ab"), lambda: commits and held.release())
    held.write(NEW)
    held.close()
    assert path.read_bytes() == OLD + NEW * commits


def test_an_appended_text_gets_no_second_byte_order_mark(path):
    held = HeldFile(path.open("ab"), lambda: held.release())
    with io.TextIOWrapper(held, encoding="utf-8-sig") as text:
        text.write("new")
    assert path.read_bytes() == OLD + b"new"


@pytest.mark.parametrize("written", range(len(NEW) + 1))
def test_a_tail_completes_a_write_that_was_cut_anywhere(path, written):
    with HeldFile(path.open("ab"), lambda: None) as held:
        held.write(NEW)
        tail = held.tail()
    path.write_bytes(OLD + NEW[:written])
    tail.complete(path)
    tail.complete(path)
    assert path.read_bytes() == OLD + NEW


@pytest.mark.parametrize("content", [b"", OLD + b"another's\n", OLD + NEW + b"another's\n"])
def test_a_tail_leaves_a_changed_file_alone(path, content):
    path.write_bytes(content)
    Tail(len(OLD), NEW.decode("latin-1")).complete(path)
    assert path.read_bytes() == content


def test_a_tail_does_not_bring_back_a_removed_file(tmp_path):
    Tail(0, "new").complete(tmp_path / "removed")
    assert not (tmp_path / "removed").exists()
