// Loads the page's module, or says why it cannot. No module itself, so that old browsers run it too.
(function () {
  function stop(key) {
    const sheet = document.querySelector(".waiting");
    sheet.className = "sheet";
    sheet.setAttribute("role", "alert");
    sheet.textContent = JSON.parse(document.getElementById("words").textContent)[key];
  }

  // These features mark Safari (16), Firefox (112) and Chrome (108).
  const isRecent =
    window.AbortSignal && AbortSignal.timeout && "inert" in document.body && CSS.supports("height", "1svh");
  if (!isRecent) {
    stop("old_browser");
    return;
  }

  const script = document.createElement("script");
  script.type = "module";
  script.src = document.getElementById("view").dataset.module;
  script.onerror = function () {
    stop("not_loaded");
  };
  document.head.append(script);
})();
