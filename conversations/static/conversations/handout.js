// The page that shows one reply for printing.
document.getElementById("print").addEventListener("click", () => print());
if (location.hash === "#print") addEventListener("load", () => print());
