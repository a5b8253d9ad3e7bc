// Loads the page's module, or says why it cannot. No module itself, so that old browsers run it too.
(function () {
  function stop(reason) {
    const sheet = document.querySelector(".waiting");
    sheet.className = "sheet";
    sheet.setAttribute("role", "alert");
    sheet.textContent = reason;
  }

  // These features mark Safari (16), Firefox (112) and Chrome (108).
  const isRecent =
    window.AbortSignal && AbortSignal.timeout && "inert" in document.body && CSS.supports("height", "1svh");
  if (!isRecent) {
    stop("This browser is too old for this study. Please open the same link in a recent Chrome, Edge, Firefox or Safari.");
    return;
  }

  const script = document.createElement("script");
  script.type = "module";
  script.src = document.getElementById("view").dataset.module;
  script.onerror = function () {
    stop("A part of the page did not load. Check your connection, and reload the page.");
  };
  document.head.append(script);
})();
