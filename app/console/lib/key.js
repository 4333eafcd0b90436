// The API key: asked for when the service wants one, and kept until the tab closes.
const dialog = document.querySelector("#key-dialog");
const changeButton = document.querySelector("#change-key");
const STORED = "semifit.key";
let question = null;

export function apiKey() {
  return sessionStorage.getItem(STORED);
}

/** Resolves to whether a key was entered. Calls that are refused together share one dialog. */
export function askForKey(hint) {
  question ??= new Promise((resolve) => {
    const form = dialog.querySelector("form");
    dialog.querySelector("#key-hint").textContent = hint;
    dialog.returnValue = "";
    dialog.onclose = () => {
      const entered = dialog.returnValue === "entered";
      if (entered) sessionStorage.setItem(STORED, form.elements.key.value.trim());
      changeButton.hidden = !apiKey();
      form.reset();
      question = null;
      resolve(entered);
    };
    dialog.showModal();
  });
  return question;
}

export function offerKeyChange(onchange) {
  changeButton.hidden = !apiKey();
  changeButton.onclick = async () => {
    if (await askForKey("Enter another key.")) onchange();
  };
}
