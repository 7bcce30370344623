document.querySelector("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const response = await fetch("/login", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ token: document.querySelector("#token").value }),
  });
  if (response.ok) location.reload();
  else document.querySelector("[role=alert]").textContent = (await response.json()).error;
});
