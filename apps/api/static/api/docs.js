// Without validatorUrl: null, Swagger UI would send the description's address to its makers.
const main = document.querySelector("main");
SwaggerUIBundle({ url: main.dataset.schema, domNode: main, validatorUrl: null, syntaxHighlight: false });
