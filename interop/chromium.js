// usage: node chromium.js ADDRESS
// Logs in to oidc-provider as a person would, and leaves the last page in page.png and page.txt.
import { rename, writeFile } from "node:fs/promises";
import { chromium } from "playwright-core";

let seen;
try {
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium", timeout: 120_000 });
  const page = await browser.newPage({ viewport: { width: 800, height: 500 } });
  page.setDefaultTimeout(120_000);
  await page.goto(process.argv[2]);
  await page.fill("[name=login]", "ada");
  await page.fill("[name=password]", "any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
  await page.waitForURL(/\/callback\?/);
  await page.screenshot({ path: "page.png" });
  seen = `${await page.title()}\n${await page.innerText("body")}`;
  await browser.close();
} catch (error) {
  seen = String(error);
}
await writeFile("page.new", seen);
await rename("page.new", "page.txt");
process.exit();
