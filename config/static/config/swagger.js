const root = document.documentElement;
const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
root.classList.toggle("dark-mode", (root.dataset.theme ?? systemTheme) === "dark");

const main = document.querySelector("main");
SwaggerUIBundle({
  domNode: main,
  url: main.dataset.schema,
  deepLinking: true,
  defaultModelRendering: "model",
  defaultModelExpandDepth: 2,
  // "Try it out" acts only with the token given under Authorize, never as the person who is signed in.
  requestInterceptor: (request) => ({ ...request, credentials: "omit" }),
});
