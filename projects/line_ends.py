"""Models write LF and browsers send CRLF, whatever a file had."""


def with_line_ends_of(old: str, new: str) -> str:
    """Each line that `old` has keeps its end, and the others get the end that most of its lines have."""
    if "\r\n" not in old:
        return new.replace("\r\n", "\n")
    ends = {line.removesuffix("\r"): "\r\n" if line.endswith("\r") else "\n" for line in old.split("\n")[:-1]}
    usual = "\r\n" if 2 * old.count("\r\n") >= old.count("\n") else "\n"
    *lines, last = new.replace("\r\n", "\n").split("\n")
    return "".join(line + ends.get(line, usual) for line in lines) + last
