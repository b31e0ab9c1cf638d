# Answers mlecheck's requests with an R function. It needs the jsonlite package.
#
#   source(Sys.getenv("MLECHECK_R"))
#   mlecheck_serve(function(x) list(mean = mean(x), sd = sd(x)))

mlecheck_serve <- local(envir = new.env(parent = baseenv()), {
  # Nested lists become a matrix or an array. null is an infinite end, and `end` is the one that it stands for.
  numbers <- function(value, end = NA) {
    if (is.list(value) && length(names(value))) return(lapply(value, numbers, end))
    shape <- length(value)
    while (is.list(value) && length(value) && is.list(value[[1]])) {
      shape <- c(shape, length(value[[1]]))
      value <- unlist(value, recursive = FALSE)
    }
    absent <- lengths(value) == 0
    value[absent] <- rep_len(end, length(value))[absent]
    value <- as.double(unlist(value))
    # In JSON the last index runs fastest, and in R the first.
    if (length(shape) > 1) aperm(array(value, rev(shape))) else value
  }

  arguments <- function(line) {
    Map(
      function(value, name) {
        switch(name,
          censored = unlist(value),
          fixed = lapply(value, numbers),
          window = numbers(value, c(-Inf, Inf)),
          upper = numbers(value, Inf),
          data = numbers(value),
          numbers(value, -Inf)
        )
      },
      request <- jsonlite::parse_json(line), names(request)
    )
  }

  # jsonlite's own writer keeps only 15 digits.
  json <- function(value, named = TRUE) {
    join <- function(items, ends = c("[", "]")) paste0(ends[1], paste(items, collapse = ","), ends[2])
    quoted <- function(text) vapply(text, function(one) jsonlite::toJSON(one, auto_unbox = TRUE), "")
    # A vcov keeps its labels, since by position a row could be taken for another parameter's.
    rows <- named && is.matrix(value) && length(colnames(value)) && identical(rownames(value), unique(colnames(value)))
    if (rows) value <- lapply(asplit(value, 1), c)
    if (length(names(value)) && (named || is.list(value))) {
      # A named vector is a mapping as the answer or its errors. As a parameter, such as coef(), it is a vector.
      items <- unlist(Map(json, unclass(value), rows | names(value) %in% c("stderr", "vcov")))
      keys <- gsub("[\"\\\\[:cntrl:]]", "_", names(value))
      return(join(paste0("\"", keys, "\":", items), c("{", "}")))
    }
    if (is.list(value)) return(join(vapply(unclass(value), json, "", named = FALSE)))
    if (length(dim(value)) > 2) return(join(apply(value, 1, json, named = FALSE)))
    if (is.matrix(value)) return(join(apply(value, 1, function(row) json(as.list(unname(row))))))
    items <- if (is.character(value)) {
      quoted(value)
    } else if (is.logical(value)) {
      ifelse(is.na(value), "NaN", tolower(value))
    } else if (is.numeric(value)) {
      sub("Inf", "Infinity", sub("NA", "NaN", sprintf("%.17g", as.double(value)), fixed = TRUE), fixed = TRUE)
    } else {
      "null"
    }
    if (length(items) == 1) items else join(items)
  }

  # Each argument, and whether it has a default. From these mlecheck learns which keywords to test, and can tell a
  # mistake in the call from a fault of the fit.
  signature <- function(fit) {
    list(.arguments = lapply(formals(fit), function(default) !identical(default, quote(expr = ))))
  }

  answer <- function(fit, request) {
    said <- character()
    note <- function(warning) {
      # At a negative `warn`, which packages set while they optimise, no user would see it.
      if (getOption("warn") >= 0) said <<- union(said, conditionMessage(warning))
      tryInvokeRestart("muffleWarning")
    }
    sink(stderr())
    on.exit(sink())
    # Passed by name, so that code which deparses its arguments does not spell out the data.
    symbols <- sapply(names(request), as.name)
    names(symbols)[names(symbols) %in% c("x", "y", "groups", "data")] <- ""
    value <- tryCatch(
      withCallingHandlers(do.call(fit, symbols, envir = list2env(request)), warning = note),
      error = function(error) list(refused = conditionMessage(error))
    )
    if (!length(names(value))) value <- list(error = "it returned values with no names")
    c(as.list(unclass(value)), list(warnings = as.list(said)), signature(fit))
  }

  function(fit) {
    force(fit)
    loadNamespace("jsonlite")
    if (nzchar(Sys.getenv("MLECHECK_R_SIGNATURE"))) writeLines(c("", json(signature(fit))))
    input <- file("stdin", "r")
    while (length(line <- readLines(input, 1))) {
      request <- arguments(line)
      writeLines(c("", json(answer(fit, request))))
      flush(stdout())
    }
    close(input)
  }
})
