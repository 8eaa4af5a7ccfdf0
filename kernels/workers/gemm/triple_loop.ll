; C = A B as a C compiler would emit it. {m}, {n}, {k} and {real} are filled in for each problem.
; Indexing goes through array types: Polly does not recognise the product in i * n + j.
define void @multiply([{k} x {real}]* noalias %a, [{n} x {real}]* noalias %b,
                      [{n} x {real}]* noalias %c) #0 {{
entry:
  br label %row

row:
  %i = phi i64 [ 0, %entry ], [ %next_i, %row_end ]
  br label %column

column:
  %j = phi i64 [ 0, %row ], [ %next_j, %column_end ]
  %c_ij = getelementptr inbounds [{n} x {real}], [{n} x {real}]* %c, i64 %i, i64 %j
  store {real} 0.0, {real}* %c_ij
  br label %term

term:
  %p = phi i64 [ 0, %column ], [ %next_p, %term ]
  %a_ip = getelementptr inbounds [{k} x {real}], [{k} x {real}]* %a, i64 %i, i64 %p
  %b_pj = getelementptr inbounds [{n} x {real}], [{n} x {real}]* %b, i64 %p, i64 %j
  %left = load {real}, {real}* %a_ip
  %right = load {real}, {real}* %b_pj
  %before = load {real}, {real}* %c_ij
  %product = fmul contract {real} %left, %right
  %after = fadd contract {real} %before, %product
  store {real} %after, {real}* %c_ij
  %next_p = add nuw nsw i64 %p, 1
  %more_terms = icmp slt i64 %next_p, {k}
  br i1 %more_terms, label %term, label %column_end

column_end:
  %next_j = add nuw nsw i64 %j, 1
  %more_columns = icmp slt i64 %next_j, {n}
  br i1 %more_columns, label %column, label %row_end

row_end:
  %next_i = add nuw nsw i64 %i, 1
  %more_rows = icmp slt i64 %next_i, {m}
  br i1 %more_rows, label %row, label %exit

exit:
  ret void
}}

; Without this LLVM keeps to 256 bits on Intel's AVX-512 processors.
attributes #0 = {{ nounwind "prefer-vector-width"="512" }}
