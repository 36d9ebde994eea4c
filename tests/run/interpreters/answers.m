% What Octave computes with the routines of the LAPACK shim; see same_answers.sh.
1;

% Print a weighted sum of each row, made without the BLAS.
function show(name, result)
  tolerance = 2000 * eps(class(result)) * max(abs(result(:)));
  totals = sum(double(result) .* linspace(1, 2, columns(result)), 2);
  for total = totals.'
    printf("%s %.17g %.17g %.3g\n", name, real(total), imag(total), tolerance);
  end
end

function compute(kind, random)
  n = 53;
  noise = random(n, n);
  b = random(n, 19);
  tall = random(2 * n, n);
  general = (noise + 12 * eye(n))(randperm(n), :);
  definite = noise + noise' + 30 * eye(n);
  [l, u, pivots] = lu(general, "vector");
  [q, r] = qr(tall, 0);
  results = struct("product", general * b, "gram", tall' * tall, "solve", general \ b,
                   "definite_solve", definite \ b, "inv", inv(general), "chol", chol(definite),
                   "cholinv", cholinv(definite), "l", l, "u", u, "pivots", double(pivots), "q", q,
                   "r", r, "least_squares", tall \ random(2 * n, 3), "eig", eig(definite));
  definite(41, 41) = -1;
  [~, results.failed_column] = chol(definite);
  for [result, name] = results
    show([kind "." name], result);
  end
end

rand("state", 7);
uniform = @(m, n) 2 * rand(m, n) - 1;
compute("s", @(m, n) single(uniform(m, n)));
compute("d", uniform);
compute("c", @(m, n) single(complex(uniform(m, n), uniform(m, n))));
compute("z", @(m, n) complex(uniform(m, n), uniform(m, n)));
disp("done");
