# Redoes the accuracy figure and the mixed model of a Flaplab export.
# Run it in the export's folder: Rscript analysis.R. It needs install.packages("lme4").

read <- function(file) {
  lines <- readLines(file, encoding = "UTF-8")
  lines[1] <- sub("^\ufeff", "", lines[1])
  read.csv(text = lines, na.strings = "", colClasses = "character", check.names = FALSE)
}
trials <- read("regression.csv")
if (!nrow(trials)) stop("There are no answers to analyse yet.")
last_plan <- max(as.integer(trials$plan)) # plans differ in their trials, so they are never pooled
trials <- subset(trials, plan == last_plan)
design <- subset(read("levels.csv"), plan == last_plan)
trials$correct <- as.integer(trials$correct)
for (name in unique(design$factor)) {
  trials[[name]] <- droplevels(factor(trials[[name]], design$level[design$factor == name]))
}
factors <- Filter(function(name) nlevels(trials[[name]]) > 1, unique(design$factor))
picture <- if (any(!is.na(trials$stimulus_group))) "stimulus_group" else "file_name"
trials$condition <- if (length(factors)) {
  interaction(lapply(trials[factors], addNA), sep = " ", drop = TRUE, lex.order = TRUE)
} else {
  factor("all trials")
}
people <- subset(trials, observer %in% c("human", "simulated"))

# The mean across stimuli, with a 95% interval that treats pictures and people as sampled.
accuracy <- function(rows) {
  share <- 1 / ave(rows$correct, rows$stimulus, FUN = length) / length(unique(rows$stimulus))
  value <- sum(share * rows$correct)
  jackknifed <- function(by) {
    share * (rows$correct - value) * sqrt(1 - 1 / length(unique(by))) / (1 - ave(share, by, FUN = sum))
  }
  squares <- function(x, by) sum(rowsum(x, by)^2)
  variance <- squares(jackknifed(rows[[picture]]), rows[[picture]])
  count <- 1 / squares(share, rows[[picture]])
  if (!anyNA(who <- rows$assignment)) {
    error <- jackknifed(who)
    variance <- variance + max(0, squares(error, who) - squares(error, paste(who, rows[[picture]])))
    count <- min(count, 1 / squares(share, who))
  }
  known <- length(unique(rows[[picture]])) >= 5 && isTRUE(variance > 1e-24)
  reach <- if (known) qt(0.975, max(1, count - 1)) * sqrt(variance) / (value * (1 - value)) else NA
  ends <- plogis(qlogis(min(value, 1)) + c(-1, 1) * reach)
  data.frame(rows[1, c("observer", "condition", factors)], check.names = FALSE,
             accuracy = value, ci_low = ends[1], ci_high = ends[2], chance = mean(as.numeric(rows$chance)))
}

# Each model is set beside people on the cells, or the trials, that both have.
compare <- function(model) {
  theirs <- trials[trials$observer == model, ]
  key <- function(rows) if (anyNA(theirs$trial)) paste(rows$stimulus, rows$condition) else rows$trial
  both <- if (model == "") people else rbind(people[key(people) %in% key(theirs), ], theirs)
  parts <- split(both, both[c("condition", "observer")], drop = TRUE)
  cbind(model = model, do.call(rbind, lapply(parts, accuracy)))
}
models <- setdiff(trials$observer, people$observer)
means <- do.call(rbind, lapply(if (length(models)) models else "", compare))
write.csv(means, "accuracy.csv", row.names = FALSE, na = "")

conditions <- levels(trials$condition)
pdf("accuracy.pdf", width = max(6, 0.3 * length(conditions)), height = 5)
for (rows in split(means, means$model)) {
  observers <- unique(rows$observer)
  side <- match(rows$observer, observers)
  x <- as.integer(rows$condition) + 0.12 * (side - mean(seq_along(observers)))
  colours <- c("black", "#0072B2")
  par(mar = c(3 + 0.5 * max(nchar(conditions)), 4, 3, 1))
  plot(x, 100 * rows$accuracy, col = colours[side], pch = 15 + side, xaxt = "n", las = 1,
       xlim = c(0.5, length(conditions) + 0.5), ylim = c(0, 100), xlab = "",
       ylab = "Accuracy (%), 95% interval",
       main = if (people$observer[1] == "simulated") "SIMULATED DATA" else "")
  segments(x, 100 * rows$ci_low, x, 100 * rows$ci_high, col = colours[side])
  segments(round(x) - 0.5, 100 * rows$chance, round(x) + 0.5, col = "grey50", lty = 2)
  axis(1, seq_along(conditions), gsub(" NA", "", conditions), las = 2)
  mtext(paste(factors, collapse = ", "), side = 1, line = par("mar")[1] - 1.2)
  legend("top", observers, col = colours, pch = 16:17, horiz = TRUE, bty = "n", inset = -0.1, xpd = TRUE)
}
invisible(dev.off())

# The mixed model of people's answers. Where a factor does not apply, it is at its first level.
# If a combination of levels is all right or all wrong, take its interaction out of the formula.
for (name in factors) people[[name]][is.na(people[[name]])] <- levels(people[[name]])[1]
order <- if (length(factors) == 3 && nrow(unique(people[factors])) <= 36) 3 else 2
fixed <- if (length(factors)) sprintf("(%s)^%d", paste0("`", factors, "`", collapse = " + "), order) else "1"
shared <- length(unique(people[[picture]])) < length(unique(people$stimulus))
random <- sprintf("(1 | %s)", c("assignment", "stimulus", if (shared) picture))
fit <- lme4::glmer(reformulate(c(fixed, random), "correct"), people, binomial,
                   control = lme4::glmerControl("bobyqa"))
print(summary(fit), correlation = FALSE)
write.csv(coef(summary(fit)), "mixed_model.csv")
