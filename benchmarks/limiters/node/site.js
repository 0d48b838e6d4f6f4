// Express behind a limiter. Arguments: FOLDER PORT LIMIT LIMITER SECONDS.
import { appendFileSync, readFileSync } from "node:fs";
import express from "express";
import { rateLimit } from "express-rate-limit";
import { RateLimiterMemory } from "rate-limiter-flexible";

const [folder, port, limit, limiter, seconds] = process.argv.slice(2);

const limiters = {
  "express-rate-limit": () => rateLimit({ windowMs: seconds * 1000, limit: limit * seconds }),

  "rate-limiter-flexible": () => {
    const points = new RateLimiterMemory({ points: +limit, duration: 1, blockDuration: +seconds });
    return (request, response, next) =>
      points.consume(request.ip).then(
        () => next(),
        ({ msBeforeNext }) =>
          response.set("Retry-After", String(Math.ceil(msBeforeNext / 1000))).sendStatus(429),
      );
  },
};

function log(request, response, next) {
  const at = Date.now() / 1000;
  response.on("close", () =>
    appendFileSync(`${folder}/access.log`, `${at} ${response.statusCode} ${request.originalUrl}\n`),
  );
  next();
}

function page(request, response) {
  response.send(readFileSync(`${folder}/pages/${Number(request.query.page)}`, "utf8"));
}

appendFileSync(`${folder}/access.log`, "");
express().use(log).get("/list", limiters[limiter](), page).listen(+port, "127.0.0.1");
